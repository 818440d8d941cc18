version: 1
name: easy
title: Wi-Fi and device
step_limit: 10
escalation_after: 3

targets:
  reconfigure_client:
    [wifi_adapter, radio_switch, wifi_profile, wifi_driver, ip_settings, proxy_settings, power_plan]
  restart_service: [wlan_autoconfig, dns_client, dhcp_client, print_spooler]
  escalate_ticket: [network_team, desktop_hardware, security_team]

log_noise:
  train:
    - "INFO WindowsUpdateClient 19: installed a Defender intelligence update"
    - "WARN DistributedCOM 10016: local activation permission not granted for RuntimeBroker"
    - "INFO Security-SPP 16384: scheduled Software Protection for restart"
    - "INFO Winlogon 7001: logon notification for {username}"
  test:
    - "INFO MsiInstaller 1035: reconfigured Microsoft Teams Meeting Add-in"
    - "INFO VSS 8224: the service is shutting down after an idle timeout"
    - "WARN Search 3036: could not crawl one Outlook item"

diagnostics:
  check_permissions:
    entitled:
      odds: 0.7
      train:
        - "{username} is in Staff-WiFi and {department}-Users. No deny rule applies."
        - "Access review for {name}: standard staff rights, wireless included."
        - "{hostname} and {username} both match the Corp Wireless allow policy."
      test:
        - "The directory lists the usual {department} groups for {username}, among them Staff-WiFi."
        - "No policy keeps {name} or {hostname} off the office network."
    group_added:
      odds: 0.2
      train:
        - "{username} was added to {department}-Printers on Monday. Staff-WiFi is still there."
        - "One change this month: a shared mailbox was granted. Wireless rights are untouched."
        - "{name} got a Visio licence last week. Network entitlements are as before."
      test:
        - "The only recent edit to {username} is a new distribution list; wireless is allowed."
        - "A project folder was shared with {name} yesterday. Nothing about the network changed."
    not_admin:
      odds: 0.1
      train:
        - "{username} may use the wireless. A request for local admin rights was declined in May."
        - "Wireless is allowed. An open request for Acrobat Pro awaits a manager."
        - "Staff-WiFi membership is current. USB storage is blocked, as for all of {department}."
      test:
        - "{name} has network access, and a pending application for a second monitor."
        - "Entitled to Corp Wireless. Not a local administrator of {hostname}, which is normal."

symptoms:
  cannot_join:
    weight: 35
    tickets:
      train:
        - "My laptop won't get on the Wi-Fi this morning. I've restarted it twice. I have a call at 10, please help."
        - "no internet on {hostname}. theres a globe with a line through it where the wifi bars should be"
        - "Hi, {name} from {department} here. I can't connect to the wireless at all today. I'm writing this from my phone."
        - "Wi-Fi is broken AGAIN. It was fine last time I was in and I haven't touched anything."
        - "Walk-up at the {site} desk: user's laptop shows Not connected and will not join CORP. Put on a cable for now."
      test:
        - "Can't get online from my desk unless I borrow a network cable. Wireless just says it isn't connected."
        - "Phoned in by {name}: laptop has had no wireless since it was switched on. Quarter-end work is waiting."
        - "hello, my computer is refusing to join the office network. everybody else seems ok?"
        - "I'm in the {site} office and have no Wi-Fi whatsoever. Turning it off and on did nothing."
    article:
      train:
        - "KB1021, cannot join Wi-Fi. No wireless interface: with Code 22 the adapter is disabled; with Code 10 or 43 the card has failed (desktop hardware); with event 7034 or WlanSvc stopped, restart WLAN AutoConfig. Software radio off means airplane mode. Event 8002 or RADIUS reason 16 means an old saved password: rebuild the profile."
        - "KB1022, no wireless. Device Manager Code 22: enable the adapter. Code 10 or 43: a dead card, for desktop hardware. Radio off, often after travel: switch it on. WlanSvc down: restart WLAN AutoConfig. Networks are visible but RADIUS rejects the user, who gets prompts: the Wi-Fi profile holds a wrong password."
      test:
        - "KB1307, laptop stays offline. If it can scan but sign-in is refused, the stored password is stale: renew the profile. An unpowered radio is flight mode. If the interface is missing, ask why: turned off in Windows (Code 22), WLAN AutoConfig crashed (restart it), or a hardware error (Code 10 or 43; send to desktop hardware)."
        - "KB1308, wireless triage. Rejections at the NPS server point to the password in the profile. A soft-blocked radio needs its switch. A stopped WlanSvc needs a restart. Problem code 22 is only a disabled adapter, but 10 and 43 mean that desktop hardware must replace the card."
    diagnostics:
      inspect_network:
        not_associated:
          odds: 0.92
          sets: {network_status: disconnected}
          train:
            - "Wi-Fi on {hostname}: state disconnected, no address, no gateway."
            - "ipconfig shows Wireless LAN adapter Wi-Fi as Media disconnected."
            - "The controller has no current association for {hostname}. Its last lease has lapsed."
          test:
            - "The wireless link is down and holds no IP address."
            - "Get-NetAdapter lists Wi-Fi with status Disconnected, link speed 0 bps."
        no_interface:
          odds: 0.05
          sets: {network_status: disconnected}
          train:
            - "netsh wlan finds no wireless interface on {hostname}."
            - "ipconfig lists Ethernet and Bluetooth only; there is no Wi-Fi entry."
            - "Network settings offer no wireless interface. Ethernet is present."
          test:
            - "Windows reports no usable WLAN interface, only the wired port."
            - "The Wi-Fi section is missing from the interface list on {hostname}."
        radio_off:
          odds: 0.03
          sets: {network_status: disconnected}
          train:
            - "Interface Wi-Fi is present. Radio status: Hardware On, Software Off."
            - "The wireless interface exists, but its radio is off, and so is Bluetooth's."
            - "netsh wlan: the interface is powered down by software and cannot scan."
          test:
            - "All radios on {hostname} are soft-blocked: WLAN, Bluetooth and cellular."
            - "Wi-Fi is installed, with its radio switched off in software."
      inspect_logs:
        quiet:
          odds: 0.92
          train:
            - "INFO NetworkProfile 10001: network CORP disconnected"
            - "INFO NlaSvc: no active network on {hostname}"
            - "WARN Time-Service 129: no time source can be reached"
          test:
            - "INFO NCSI 4042: connectivity changed to none"
            - "WARN GroupPolicy 1129: processing skipped for lack of a network"
        join_refused:
          odds: 0.04
          train:
            - "ERROR WLAN-AutoConfig 8002: failed to connect to CORP, explicit EAP failure received"
            - "ERROR WLAN-AutoConfig 12013: 802.1X authentication failed for {username}"
            - "ERROR EapHost 2002: PEAP inner method failed, error 691"
          test:
            - "ERROR WLAN-AutoConfig 11006: wireless security failed on CORP, EAP failure"
            - "ERROR OneX: the server refused the saved 802.1X identity {username}"
        crashed:
          odds: 0.04
          train:
            - "ERROR Service Control Manager 7034: WLAN AutoConfig terminated unexpectedly"
            - "ERROR Application Error 1000: faulting process svchost.exe_WlanSvc"
            - "ERROR Service Control Manager 7000: WlanSvc failed to start in time"
          test:
            - "ERROR Service Control Manager 7023: WlanSvc ended with error 1067"
            - "WARN Service Control Manager 7031: WLAN AutoConfig died 3 times; no more retries"
      check_authentication:
        no_attempts:
          odds: 0.7
          sets: {auth_status: ok}
          train:
            - "{username} is enabled and unlocked. RADIUS has had no request from {hostname} today."
            - "The account is in good standing. NPS01 shows no wireless attempts since the last visit."
            - "No failed sign-ins for {username}, and no 802.1X traffic from the laptop at all."
          test:
            - "Nothing wrong with the account; the laptop has not even tried to authenticate."
            - "NPS01 has no entry for {hostname} today. {username} is active."
        phone_accepted:
          odds: 0.26
          sets: {auth_status: ok}
          train:
            - "{username} signed in to mail from a phone 20 minutes ago. The account is healthy."
            - "NPS01 event 6272: access granted to the phone of {name} this morning."
            - "Account active, last successful sign-in from a mobile device today."
          test:
            - "The user's phone authenticated without trouble an hour ago."
            - "A sign-in from an iPhone succeeded today; {username} is not locked."
        rejected:
          odds: 0.04
          sets: {auth_status: failing}
          train:
            - "NPS01 event 6273, reason 16: credentials mismatch, four times from {hostname}."
            - "RADIUS Access-Reject for {username}. The password was changed two days ago."
            - "badPwdCount for {username} is 3, all from the wireless controller."
          test:
            - "The RADIUS server keeps refusing {username} from this laptop: bad credentials."
            - "NPS01 denied access three times today; the account's secret was rotated on Friday."
      query_device_status:
        no_fault:
          odds: 0.92
          train:
            - "{hostname}: Windows 11, compliant. Device Manager flags nothing."
            - "Inventory shows an Intel AX211 card with the approved driver and no problem code."
            - "Last check-in was healthy: battery 81%, disk 44% free, no device errors."
          test:
            - "All devices on {hostname} report that they are working properly."
            - "The management agent lists no hardware or driver fault."
        code_22:
          odds: 0.04
          train:
            - "Device Manager: Intel Wi-Fi 6E AX211 shows Code 22."
            - "The wireless card has a down arrow on its icon; problem CM_PROB_DISABLED."
            - "Get-PnpDevice: the AX211 was turned off by a user or a program (Code 22)."
          test:
            - "Inventory marks the WLAN device with problem code 22."
            - "The wireless device is installed but administratively down (Code 22)."
        hardware_error:
          odds: 0.04
          train:
            - "Device Manager: Intel Wi-Fi 6E AX211 cannot start (Code 10), even after a cold boot."
            - "Windows stopped the wireless device because it reported problems (Code 43)."
            - "The firmware self-test finds nothing in the M.2 WLAN slot; last seen with Code 43."
          test:
            - "The WLAN device carries a yellow warning, problem code 10, on two different drivers."
            - "PCIe errors are logged against the wireless module, which shows Code 43."
      search_internal_kb:
        no_notice:
          odds: 0.76
          train:
            - "No current notice for {site}."
            - "No similar tickets are open."
            - "Wireless in {site} has no known issue."
          test:
            - "The notice board is empty."
            - "Nothing like it was reported this week."
        patch_notice:
          odds: 0.14
          train:
            - "Notice: after last night's patch, some laptops boot with services not started."
            - "Notice: this week's Windows update leaves a few background services down."
            - "Notice: several tickets follow Tuesday's patch; services fail at boot."
          test:
            - "Bulletin: the monthly rollup crashes a Windows networking service on some PCs."
            - "Bulletin: freshly patched machines may start without all their services."
        batch_notice:
          odds: 0.1
          train:
            - "Notice: {hostname} is from a batch with many warranty repairs."
            - "Notice: this laptop model has had six wireless modules replaced."
            - "Notice: the vendor has extended the warranty on this model's WLAN module."
          test:
            - "Bulletin: the serial number falls within a supplier's recall."
            - "Bulletin: repairs are unusually frequent for this model."
      contact_user_for_info:
        vague:
          odds: 0.8
          train:
            - "\"I don't know, it just doesn't work. I opened the lid and there was no internet.\""
            - "\"I didn't change anything. Well, I clicked around in the settings a bit afterwards.\""
            - "\"There's no message that I noticed. Can you just send me a new laptop?\""
          test:
            - "\"No idea. It worked, and now it doesn't.\""
            - "\"I'm really not technical. The little icon looks different, I think?\""
        travelled:
          odds: 0.14
          train:
            - "\"I got back from a trip last night and worked on the flight. My headphones won't pair either.\""
            - "\"It's been in my bag through two airports. This is the first time I've been online since.\""
            - "\"I was away at a conference. It got knocked about a bit, and I used it on the way home.\""
          test:
            - "\"Last time I had it open was somewhere over the Atlantic.\""
            - "\"I've been travelling all week, so it's been in and out of overhead lockers.\""
        prompted:
          odds: 0.06
          train:
            - "\"I can see CORP in the list. It thinks for a bit and says Can't connect to this network.\""
            - "\"A box keeps asking me to sign in. I did get a new password the other day, is that related?\""
            - "\"It says action needed and wants my details. I just press cancel.\""
          test:
            - "\"The office network is there, but it throws me out after Checking network requirements.\""
            - "\"It's been like this since you made us all pick new passwords.\""
      run_diagnostic_script:
        scan_empty:
          odds: 0.9
          train:
            - "wlan-check: services are running; the scan returned 0 networks."
            - "Test-Wireless: WlanSvc running, no SSID visible from {hostname}."
            - "The troubleshooter could not see any access point. Windows services are up."
          test:
            - "The probe found WLAN AutoConfig alive, yet not one network in range."
            - "Scan result: empty. All required services respond."
        scan_ok:
          odds: 0.05
          train:
            - "wlan-check: CORP visible at -52 dBm; association succeeds, then the handshake fails."
            - "Test-Wireless: 9 networks seen. A test join to CORP stops at authentication."
            - "The radio works and reaches the access point, which then sends a deauthentication."
          test:
            - "The probe sees CORP with a strong signal, but is turned away during 802.1X."
            - "Scanning works. Joining gets as far as the security exchange."
        not_running:
          odds: 0.05
          train:
            - "wlan-check: aborted, the Wireless AutoConfig Service (wlansvc) is not running."
            - "sc query WlanSvc: STATE 1, exit code 1067. No scan was possible."
            - "The troubleshooter reports that the Windows wireless service is not running."
          test:
            - "The probe could not start: error 1062, WlanSvc has not been started."
            - "Get-Service shows WLAN AutoConfig as not running, start type Automatic."
    causes:
      adapter_disabled:
        title: The Wi-Fi adapter has been disabled in Windows
        weight: 22
        fixed_by: reconfigure_client wifi_adapter
        signs: {no_interface: 0.85, code_22: 0.85}
      airplane_mode:
        title: Airplane mode is on
        weight: 22
        fixed_by: reconfigure_client radio_switch
        signs: {radio_off: 0.88, travelled: 0.6}
      wrong_password:
        title: The Wi-Fi profile still holds the user's previous password
        weight: 24
        fixed_by: [reconfigure_client wifi_profile, reset_credentials]
        signs: {join_refused: 0.8, rejected: 0.85, prompted: 0.7, scan_ok: 0.88}
      wlan_service_stopped:
        title: The WLAN AutoConfig service has crashed
        weight: 16
        fixed_by: restart_service wlan_autoconfig
        signs: {no_interface: 0.6, crashed: 0.75, patch_notice: 0.5, not_running: 0.88}
      dead_wifi_card:
        title: The wireless card has failed
        weight: 16
        team: desktop_hardware
        signs: {no_interface: 0.8, hardware_error: 0.82, batch_notice: 0.45, travelled: 0.3}

  connected_no_access:
    weight: 40
    tickets:
      train:
        - "Wi-Fi says connected but I can't open the intranet or the expenses site. They just spin and then give an error."
        - "I have full bars and nothing I need will load. Is the internet down?"
        - "{name}, {department}: on the wireless in {site}, company sites say This site can't be reached."
        - "cant get to the portal. wifi looks fine. need to submit timesheets TODAY"
        - "Chat transcript: user reports that {hostname} joins Wi-Fi normally, but work pages fail in both Edge and Chrome."
      test:
        - "The laptop claims it's on the network, yet none of our internal pages come up."
        - "Every company link I click ends in an error page, although the wireless symbol is there."
        - "Logged for {name}: associated to Wi-Fi, unable to browse to work systems since arriving."
        - "connected, supposedly. hr site dead, wiki dead. please advise"
    article:
      train:
        - "KB1044, connected but no access. A 169.254 address, with others affected: the DHCP pool is full (network team). An address outside 10.20: guest SSID if there is no CORP session, a static IP if set by hand, quarantine if posture failed (security team). Cached and server answers differ: flush DNS. Only the browser fails: proxy settings."
        - "KB1045, work sites will not load. Staff leases are in 10.20. No DHCP offer: network team. Restricted role or old antivirus: quarantine, for the security team. Guest portal session: fix the Wi-Fi profile. Manual settings after a site visit: a static IP if pings fail, a proxy if they work. An old cached address: flush DNS."
      test:
        - "KB1352, pages fail on Wi-Fi. Self-assigned addresses mean no leases are left; tell the network team. For any other odd subnet, look for a visitor session (wrong profile), a hand-set IP, or a failed health check (security team). With a good lease, suspect a stale name cache or, if direct requests work, a leftover proxy."
        - "KB1353, browsing triage. Flush DNS when the laptop remembers an old address. Clear the proxy when curl works and browsers do not. Restore IP settings typed in by hand. Move guests back to the CORP profile. Remediation VLANs are the security team's, and unanswered DHCP requests the network team's."
    diagnostics:
      inspect_network:
        good_lease:
          odds: 0.92
          sets: {network_status: connected}
          train:
            - "{hostname} has 10.20.14.87/22, gateway 10.20.12.1, DNS 10.0.0.53. Signal is good."
            - "Address 10.20.31.9 in the staff range, with the usual gateway and resolvers."
            - "The link is up at 866 Mbps with a valid 10.20 lease."
          test:
            - "IP configuration looks normal: 10.20.8.140, staff gateway, company DNS."
            - "The laptop holds an ordinary staff address and a default route."
        odd_subnet:
          odds: 0.05
          sets: {network_status: limited}
          train:
            - "{hostname} has 192.168.50.23/24, gateway 192.168.50.1. That is not the staff range."
            - "The address is 172.31.4.60, outside the 10.20 staff range, with an unfamiliar resolver."
            - "Associated, but on subnet 192.168.77.0/24, which has no route to company servers."
          test:
            - "The laptop's address, 172.30.9.15, does not belong to any staff subnet."
            - "Both address and gateway are in 192.168.8.x; staff machines use 10.20."
        self_assigned:
          odds: 0.03
          sets: {network_status: limited}
          train:
            - "Autoconfiguration IPv4 address 169.254.18.203, no default gateway."
            - "{hostname} is associated to CORP but has only 169.254.77.5."
            - "Status: Unidentified network. The address is in 169.254.0.0/16."
          test:
            - "Windows has fallen back to an APIPA address; the gateway field is blank."
            - "The interface gave itself 169.254.201.9 and lists no DNS server."
      inspect_logs:
        quiet:
          odds: 0.85
          train:
            - "INFO WLAN-AutoConfig 8001: connected to a wireless network"
            - "INFO NetworkProfile 10000: network connected"
            - "INFO WLAN-AutoConfig 11001: association succeeded"
          test:
            - "INFO NlaSvc: network identification finished on {hostname}"
            - "INFO Netwtw10 7036: wireless link is up"
        no_offer:
          odds: 0.03
          train:
            - "ERROR Dhcp-Client 1001: not assigned an address by the DHCP server, error 0x79"
            - "WARN Dhcp-Client 1003: could not renew the address, semaphore timeout"
            - "WARN Dhcp-Client: 4 DISCOVER messages sent, no OFFER received"
          test:
            - "ERROR Dhcp-Client: no lease obtained after 60 s; will keep trying"
            - "WARN Dhcp-Client 1007: automatically configured a private address"
        name_errors:
          odds: 0.12
          train:
            - "WARN DNS Client Events 1014: name resolution for portal.corp.example timed out"
            - "WARN DNS Client Events: query for intranet.corp.example returned no such name"
            - "ERROR NETLOGON 5719: could not locate a domain controller by name"
          test:
            - "WARN DNS Client Events 1014: no usable answer for wiki.corp.example"
            - "ERROR GroupPolicy 1054: could not resolve the name of a domain controller"
      check_authentication:
        corp_session:
          odds: 0.8
          sets: {auth_status: ok}
          train:
            - "NPS01 event 6272: {username} was granted access on CORP this morning."
            - "802.1X succeeded for {hostname} on CORP. The account is unlocked."
            - "RADIUS Access-Accept for {username}, SSID CORP, 35 minutes ago."
          test:
            - "The staff wireless accepted {username} today, first time."
            - "There is a live authenticated CORP session for this laptop."
        account_only:
          odds: 0.17
          sets: {auth_status: ok}
          train:
            - "{username} is enabled and unlocked. The RADIUS log search timed out."
            - "The account is healthy, with 51 days left on its password. No session data is available."
            - "No lockouts or failures for {name}. Wireless sessions have not synced yet."
          test:
            - "The directory has no complaint about {username}; NPS reporting is behind."
            - "Account status: normal. Session history could not be fetched."
        visitor_session:
          odds: 0.03
          train:
            - "No CORP session today. The guest portal has one for this laptop's MAC address."
            - "{hostname} accepted the visitor terms of use at the captive portal this morning."
            - "RADIUS has nothing for {username}; the controller lists the laptop under CORP-Guest."
          test:
            - "The only session for this machine is an anonymous one on the visitor network."
            - "802.1X was never attempted. A guest day pass is tied to {hostname}."
      check_permissions:
        staff_role:
          odds: 0.76
          train:
            - "{username} is in Staff-WiFi, and no network restriction is set on {hostname}."
            - "The access policy allows {name} all standard internal sites."
            - "NAC has no hold on {hostname}. {department} web access is standard."
          test:
            - "Neither the user nor the laptop is under any network restriction."
            - "{name} is entitled to the intranet and the other staff systems."
        group_added:
          odds: 0.21
          train:
            - "{username} joined {department}-Printers on Monday. Network rights are unchanged."
            - "A shared mailbox was granted this month. No network restriction applies."
            - "{name} got a Visio licence last week; web access is as before."
          test:
            - "The one recent edit to {username} is a new distribution list."
            - "A project folder was shared with {name} yesterday. Nothing was taken away."
        restricted_role:
          odds: 0.03
          train:
            - "NAC gives {hostname} the role Restricted, VLAN 999: posture check failed."
            - "The user's groups are fine, but the device is under the Remediation-Only policy."
            - "ISE authorization for {hostname}: NonCompliant, internal access denied."
          test:
            - "A security hold limits this laptop to the update servers."
            - "Network access control has isolated {hostname} after a failed posture assessment."
      query_device_status:
        standard:
          odds: 0.87
          train:
            - "{hostname} matched the standard build at its last check-in."
            - "Compliant: disk encrypted, Defender current, no configuration drift."
            - "Inventory shows a healthy laptop with default network settings."
          test:
            - "The management console has no findings for {hostname}."
            - "Patched, protected and configured like every other {department} laptop."
        drifted:
          odds: 0.08
          train:
            - "Configuration drift: network settings on {hostname} were edited by hand six days ago."
            - "The baseline check flags a manual override under Network and Internet."
            - "A connection setting that should be automatic is set to manual."
          test:
            - "Someone changed this laptop's connection settings locally last week."
            - "The audit reports one deviation from the build: a hand-entered network value."
        unprotected:
          odds: 0.05
          train:
            - "Non-compliant: Defender signatures are 47 days old and the EDR sensor is silent."
            - "{hostname} has missed two patch cycles, and real-time protection is off."
            - "The EDR console has an open high-severity alert on this laptop."
          test:
            - "Endpoint protection last reported seven weeks ago; the device is marked at risk."
            - "The antivirus on {hostname} is disabled and badly out of date."
      search_internal_kb:
        no_notice:
          odds: 0.76
          train:
            - "No current notice for {site}."
            - "No similar tickets are open."
            - "The network in {site} has no known issue."
          test:
            - "The notice board is empty."
            - "Nothing like it was reported this week."
        crowd_notice:
          odds: 0.12
          train:
            - "Notice: {site} hosts the all-hands today, with 300 extra people."
            - "Notice: two floors have moved into one in {site} this week."
            - "Notice: 150 new starters are being inducted in {site} today."
          test:
            - "Bulletin: the {site} office is at record attendance."
            - "Bulletin: a sales kickoff has filled the building."
        move_notice:
          odds: 0.12
          train:
            - "Notice: the intranet servers moved to new addresses last night."
            - "Notice: internal sites were migrated to a new load balancer."
            - "Notice: web records were repointed during the weekend's change."
          test:
            - "Bulletin: staff portals were renumbered yesterday evening."
            - "Bulletin: the old web front end was switched off overnight."
      contact_user_for_info:
        vague:
          odds: 0.8
          train:
            - "\"It's some error about the site not being reached. I closed it, sorry.\""
            - "\"I haven't asked anyone else. It was fine yesterday, or maybe the day before.\""
            - "\"I never shut it down, I just close the lid. Is that bad?\""
          test:
            - "\"It just sits there. I've pressed refresh about fifty times.\""
            - "\"Which network? The normal one, I suppose. I never look.\""
        others_too:
          odds: 0.07
          train:
            - "\"Two people who came in after me have it too. The early birds are all fine.\""
            - "\"It's not just me, half the late arrivals on this floor are complaining.\""
            - "\"My phone won't work on it either, and neither will my neighbour's laptop.\""
          test:
            - "\"Anyone who turned up after nine seems to be stuck.\""
            - "\"There are four of us at this table with the same thing.\""
        was_offsite:
          odds: 0.13
          train:
            - "\"I was at a client's last week. Their IT person changed something so I could get online.\""
            - "\"I followed a guide to connect to some equipment at a supplier. I think I put it all back.\""
            - "\"I typed in some numbers they gave me at the training centre, to use their network.\""
          test:
            - "\"It's my first day back from a customer site, where a technician fiddled with it.\""
            - "\"At the trade show we had to enter special settings from a sheet of paper.\""
      run_diagnostic_script:
        no_path:
          odds: 0.9
          train:
            - "net-check: ping to the intranet server fails by name and by IP address."
            - "Test-NetConnection 10.0.4.20 port 443: failed. The trace ends at the first hop."
            - "No company server answers, whether asked by name or by number."
          test:
            - "Every probe towards the data centre was lost, with or without DNS."
            - "The script cannot reach any internal address from {hostname}."
        answers_differ:
          odds: 0.05
          train:
            - "net-check: nslookup gives 10.0.4.20 for the portal, but ping goes to 10.0.9.77."
            - "Sites open by IP address. ipconfig /displaydns holds answers the server no longer gives."
            - "Resolve-DnsName works against the server, but the local resolver returns an old record."
          test:
            - "The laptop remembers a different address for the wiki than the name server hands out."
            - "A fresh lookup is correct, while the locally cached one leads to a retired host."
        browser_only:
          odds: 0.05
          train:
            - "net-check: ping, DNS and a direct curl all pass. Browsers go to 192.168.1.10:8080 and time out."
            - "Direct HTTPS to the portal returns 200; Edge gives ERR_PROXY_CONNECTION_FAILED."
            - "All network tests pass, except requests that use the Windows Internet Options."
          test:
            - "Command-line requests succeed, but browser traffic is handed to a dead host on port 3128."
            - "The path is clear. Only web clients fail, trying an intermediary that is not ours."
    causes:
      wrong_ssid:
        title: The laptop joined the guest network instead of CORP
        weight: 20
        fixed_by: reconfigure_client wifi_profile
        signs: {odd_subnet: 0.88, name_errors: 0.55, visitor_session: 0.82, corp_session: 0.05}
      corrupt_dns_cache:
        title: The laptop's DNS cache holds bad records
        weight: 21
        fixed_by: [flush_dns, restart_service dns_client]
        signs: {name_errors: 0.55, move_notice: 0.5, answers_differ: 0.87}
      dhcp_pool_exhausted:
        title: The wireless DHCP scope has no free addresses
        weight: 18
        team: network_team
        signs: {self_assigned: 0.88, no_offer: 0.78, crowd_notice: 0.55, others_too: 0.7}
      leftover_proxy:
        title: Another site's proxy is still set
        weight: 16
        fixed_by: reconfigure_client proxy_settings
        signs: {drifted: 0.7, was_offsite: 0.6, browser_only: 0.87}
      leftover_static_ip:
        title: Another site's static address is still set
        weight: 13
        fixed_by: reconfigure_client ip_settings
        signs: {odd_subnet: 0.88, name_errors: 0.6, drifted: 0.8, was_offsite: 0.65}
      nac_quarantine:
        title: Network access control has quarantined the laptop
        weight: 12
        team: security_team
        signs: {odd_subnet: 0.8, name_errors: 0.35, restricted_role: 0.87, unprotected: 0.75}

  keeps_dropping:
    weight: 25
    tickets:
      train:
        - "My Wi-Fi keeps cutting out. It comes back by itself after a minute, but I've been thrown out of three meetings."
        - "connection drops every so often, teams says reconnecting. really annoying"
        - "{name} in {site} reports that {hostname} loses the network several times an hour."
        - "The internet is flaky on my laptop. Sometimes fine, sometimes nothing. It started a few days ago."
        - "Uploads to the {department} share keep failing halfway because the wireless goes away."
      test:
        - "I keep freezing on video calls and then I'm offline for a bit. It's getting embarrassing."
        - "Intermittent loss of wireless on {hostname}, raised by the user's manager."
        - "on, off, on, off all day long. can somebody look at my wifi"
        - "Outlook flips between Connected and Disconnected, and web pages stall at the same moments."
    article:
      train:
        - "KB1063, Wi-Fi drops. Miniport resets after an update: roll back the driver. Drops on battery or when idle: the power plan. Event 4199 or two MACs for one IP: restart the DHCP client. Heavy retries with a busy channel and neighbours affected: network team. Heavy retries with a weak signal near the access point: antenna, for desktop hardware."
        - "KB1064, unstable wireless. A signal under -75 dBm where others are fine is a loose antenna (desktop hardware). Channel use over 80% is an overloaded access point (network team). Maximum power saving sleeps the card. Event 5002 on an unapproved driver is the driver. A duplicate address needs a new lease from the DHCP client."
      test:
        - "KB1371, intermittent connection. If the whole area suffers and airtime is full, the network team must add capacity. If one laptop hears poorly, desktop hardware reseats its antenna. Otherwise look for a second device on the same IP (renew through the DHCP client), a crashing new driver, or an energy plan that naps the radio."
        - "KB1372, drop-out triage. Unplugged or idle only: change the power plan. Adapter resets since a version change: replace the driver. ARP shows a rival for the address: restart the DHCP client. Faint reception: desktop hardware. Crowded cell: network team."
    diagnostics:
      inspect_network:
        strong:
          odds: 0.88
          sets: {network_status: connected}
          train:
            - "Connected to CORP on 5 GHz at -51 dBm. Channel use is 22%."
            - "Signal 94%, 866 Mbps, on an access point with 11 clients."
            - "Right now the link is good: strong signal and a quiet channel."
          test:
            - "Reception is excellent and the cell is lightly loaded."
            - "RSSI -48 dBm, SNR 41 dB, airtime mostly free."
        weak:
          odds: 0.06
          sets: {network_status: limited}
          train:
            - "Signal is -83 dBm, five metres from the access point. Nearby laptops get -50."
            - "{hostname} hears every access point about 30 dB weaker than its neighbours do."
            - "Signal 18%, link rate 6 Mbps, on a floor with full coverage."
          test:
            - "Reception is faint (RSSI -85) although the desk is under an access point."
            - "One of two receive chains reads nothing, and the signal is very weak."
        crowded:
          odds: 0.06
          sets: {network_status: limited}
          train:
            - "The signal is strong, but AP-3F-07 has 88 clients and channel use of 94%."
            - "Channel utilisation here is above 90%. The next access point is offline."
            - "The controller shows 102 clients on this radio; the design limit is 40."
          test:
            - "Airtime in this cell is saturated, with dozens of devices competing."
            - "Good RSSI, yet the radio serving this area is at three times its client limit."
      inspect_logs:
        plain_drop:
          odds: 0.91
          train:
            - "INFO WLAN-AutoConfig 8003: disconnected from CORP"
            - "INFO NCSI 4042: connectivity lost, regained after 40 s"
            - "INFO NetworkProfile 10001: network disconnected, 7th time today"
          test:
            - "INFO WLAN-AutoConfig 8001: reconnected to CORP"
            - "WARN NlaSvc: gateway unreachable for 35 s"
        miniport_reset:
          odds: 0.06
          train:
            - "ERROR Netwtw10 5002: the network adapter is not functioning properly"
            - "WARN NDIS 10400: the wireless interface has begun resetting, 9th time since boot"
            - "ERROR Netwtw10 5005: internal error, miniport reset"
          test:
            - "ERROR NDIS 10317: miniport Intel AX211 had a fatal error"
            - "WARN Netwtw10 6062: firmware stopped responding, resetting"
        duplicate:
          odds: 0.03
          train:
            - "ERROR Tcpip 4199: 10.20.14.87 is also used by hardware address 3C-52-82-1A-90-4E"
            - "WARN Tcpip 4199: duplicate IP detected, network operations may be disrupted"
            - "WARN Tcpip: another system answered ARP for this computer's IP"
          test:
            - "ERROR Tcpip 4198: a second host claims the IP of {hostname}"
            - "WARN Tcpip: duplicate detection failed for 10.20.8.140"
      check_authentication:
        one_session:
          odds: 0.55
          sets: {auth_status: ok}
          train:
            - "{username} has had one unbroken 802.1X session since arriving."
            - "A single RADIUS accept this morning, and no reauthentication since."
            - "The account is fine and the wireless session has stayed up all day."
          test:
            - "NPS01 saw the laptop once today; the session never ended."
            - "No repeated sign-ins: authentication has held through the drops."
        rejoins:
          odds: 0.3
          sets: {auth_status: ok}
          train:
            - "{hostname} has authenticated 23 times today, successfully every time."
            - "RADIUS shows a new session every few minutes. None was refused."
            - "The account is healthy, but the laptop keeps leaving and rejoining."
          test:
            - "NPS01 granted access 31 times since the morning, with no failures."
            - "Many short wireless sessions for {username}, each accepted at once."
        account_only:
          odds: 0.15
          sets: {auth_status: ok}
          train:
            - "{username} is enabled and unlocked. The RADIUS log search timed out."
            - "The account is healthy. No session data is available."
            - "No lockouts or failures for {name}. Wireless sessions have not synced yet."
          test:
            - "The directory has no complaint about {username}; NPS reporting is behind."
            - "Account status: normal. Session history could not be fetched."
      query_device_status:
        standard:
          odds: 0.84
          train:
            - "{hostname} has the approved driver, 23.40, and the Balanced plan."
            - "Standard build, with no driver or energy changes in 90 days."
            - "Inventory matches the baseline. The battery is in good condition."
          test:
            - "Drivers and energy settings are the company defaults."
            - "The management console has no findings for {hostname}."
        new_driver:
          odds: 0.08
          train:
            - "The wireless driver went from 23.40 to 23.90 four days ago, through Windows Update."
            - "{hostname} runs an AX211 driver that is not on the approved list."
            - "The vendor's updater installed a new WLAN driver on Monday."
          test:
            - "An optional driver update for the wireless card arrived earlier this week."
            - "The WLAN driver is two versions ahead of the one that IT has tested."
        eco_plan:
          odds: 0.08
          train:
            - "The active plan is Eco, which lets Windows turn off the wireless card."
            - "Battery saver is always on, and the adapter is set to its lowest energy mode."
            - "Allow the computer to turn off this device is ticked for Wi-Fi, against policy."
          test:
            - "A vendor tool has set every device to favour battery life over performance."
            - "The energy profile suspends the WLAN card after a minute of low traffic."
      search_internal_kb:
        no_notice:
          odds: 0.76
          train:
            - "No current notice for {site}."
            - "No similar tickets are open."
            - "Wireless in {site} has no known issue."
          test:
            - "The notice board is empty."
            - "Nothing like it was reported this week."
        vendor_notice:
          odds: 0.12
          train:
            - "Notice: Intel has withdrawn its latest wireless release."
            - "Notice: a WLAN update slipped past testing onto some laptops."
            - "Notice: the vendor confirms a bug in this month's AX211 software."
          test:
            - "Bulletin: the newest wireless package is on hold after complaints."
            - "Bulletin: avoid this week's optional Intel update."
        works_notice:
          odds: 0.12
          train:
            - "Notice: ceiling works in {site} have taken some wireless units down."
            - "Notice: {department} has been moved into a smaller area."
            - "Notice: five other wireless tickets are open for this floor."
          test:
            - "Bulletin: part of the {site} wireless is off for rewiring."
            - "Bulletin: hot desks on this floor were doubled last week."
      contact_user_for_info:
        no_pattern:
          odds: 0.82
          train:
            - "\"It's random, I think. I haven't really kept track.\""
            - "\"Always at the worst moment. I can't see any pattern.\""
            - "\"Maybe every twenty minutes? Maybe less. I don't know about the others.\""
          test:
            - "\"It does it whenever it likes.\""
            - "\"Hard to say. Mornings, afternoons, both.\""
        others_too:
          odds: 0.08
          train:
            - "\"Everyone on my row gets it, worst at about eleven. It's fine in the canteen.\""
            - "\"We all groan at the same time. It's better on Fridays, when nobody's in.\""
            - "\"My neighbours have it too, and it stops once people go home.\""
          test:
            - "\"The whole corner of the office freezes together when it's busy.\""
            - "\"Ask anyone who sits here. Downstairs there's no trouble.\""
        unplugged:
          odds: 0.1
          train:
            - "\"Now you mention it, never when it's on the charger.\""
            - "\"Mostly when I've carried it to a meeting room, or left it alone for a while.\""
            - "\"It happens when the battery's getting low and the screen dims.\""
          test:
            - "\"Docked it's perfect. It's when I unplug and move about.\""
            - "\"Usually on battery, after I've stopped typing for a bit.\""
      run_diagnostic_script:
        clean_run:
          odds: 0.88
          train:
            - "link-soak: 300 pings under steady load, none lost, retries 2%."
            - "A five-minute test shows a clean radio link and one MAC for the laptop's IP."
            - "The fault did not appear while the script kept the link busy."
          test:
            - "The soak test passed with low latency and hardly any retransmissions."
            - "Nothing went wrong during the probe; ARP and radio counters are clean."
        two_macs:
          odds: 0.04
          train:
            - "link-soak: the gateway's ARP entry for this IP flips between two MAC addresses."
            - "arping gets replies from two different devices for the laptop's IP."
            - "The radio is clean, but the IP still answers pings when {hostname} is asleep."
          test:
            - "A second machine responds on the same IP as the laptop."
            - "Replies meant for {hostname} are sometimes delivered to another MAC."
        retries:
          odds: 0.08
          train:
            - "link-soak: 19% of pings lost, and 46% of frames needed a retry."
            - "Latency to the gateway swings from 4 ms to 1,800 ms, with heavy retransmission."
            - "The radio link is poor throughout: retries above 40%, throughput 2 Mbps."
          test:
            - "Nearly half of all wireless frames had to be sent again."
            - "The first hop shows constant packet loss and large jitter."
    causes:
      power_saving:
        title: The power plan puts the wireless card to sleep
        weight: 24
        fixed_by: reconfigure_client power_plan
        signs: {miniport_reset: 0.15, rejoins: 0.7, eco_plan: 0.82, unplugged: 0.68}
      faulty_driver:
        title: A new wireless driver keeps crashing
        weight: 24
        fixed_by: reconfigure_client wifi_driver
        signs: {miniport_reset: 0.82, rejoins: 0.75, new_driver: 0.78, vendor_notice: 0.5}
      address_conflict:
        title: Another device is using the laptop's IP address
        weight: 16
        fixed_by: [restart_service dhcp_client, reconfigure_client ip_settings]
        signs: {duplicate: 0.78, one_session: 0.75, rejoins: 0.1, two_macs: 0.85}
      overloaded_access_point:
        title: The nearest access point has too many clients
        weight: 21
        team: network_team
        signs: {crowded: 0.82, rejoins: 0.5, works_notice: 0.5, others_too: 0.72, retries: 0.78}
      loose_antenna:
        title: An antenna lead has come loose inside the laptop
        weight: 15
        team: desktop_hardware
        signs: {weak: 0.86, rejoins: 0.7, unplugged: 0.25, retries: 0.8}
